from truegauge.cli import main

main()
