from tobaccostream.cli import program

program()
