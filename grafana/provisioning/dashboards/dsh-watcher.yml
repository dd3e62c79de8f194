apiVersion: 1
providers:
  - name: dsh-watcher
    folder: dsh-watcher
    type: file
    options:
      path: /etc/dsh-watcher/dashboards
