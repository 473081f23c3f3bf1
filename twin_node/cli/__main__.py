"""`python -m twin_node.cli`, for where the `twin` script is not on the path."""

from twin_node.cli import main

main()
