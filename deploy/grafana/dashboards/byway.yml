apiVersion: 1
providers:
  - name: Byway
    type: file
    options: {path: /etc/grafana/provisioning/byway.json}
