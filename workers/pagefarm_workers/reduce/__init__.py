"""The reduce step: the raw blocks of all pages in, the files of one result out."""
