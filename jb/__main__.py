from jb.cli import main

main()
