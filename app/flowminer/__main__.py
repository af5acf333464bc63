from flowminer.cli import program

program()
