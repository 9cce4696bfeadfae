"""The reduce step: the blocks of all pages in, the files of one result out."""
