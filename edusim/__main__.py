from edusim.cli import main

main()
