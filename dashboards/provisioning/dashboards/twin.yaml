apiVersion: 1
providers:
  - name: twin_node
    type: file
    # By title alone. The alert rules come first, and make this folder under a uid of their own.
    folder: twin_node
    options:
      path: $TWIN_DASHBOARDS
