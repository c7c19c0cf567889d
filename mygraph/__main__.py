from mygraph.cli import main

main()
