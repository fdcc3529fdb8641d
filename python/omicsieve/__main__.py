from omicsieve.cli import main

main()
