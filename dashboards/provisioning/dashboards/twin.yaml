apiVersion: 1
providers:
  - name: twin_node
    type: file
    folder: twin_node
    folderUid: twin-node
    options:
      path: $TWIN_DASHBOARDS
