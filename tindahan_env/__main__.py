from tindahan_env.cli import main

main()
