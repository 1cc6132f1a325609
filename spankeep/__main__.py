from spankeep.cli import main

main()
