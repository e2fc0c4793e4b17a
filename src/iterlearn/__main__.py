from iterlearn.cli import main

main()
