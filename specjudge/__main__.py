from specjudge.cli import main

main()
