from flowminer.cli import main

main()
