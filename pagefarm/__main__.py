from pagefarm.cli.app import main

main()
