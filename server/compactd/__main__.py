from compactd.cli import main

main()
