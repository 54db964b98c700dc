from uatrlib.cli import main

main()
