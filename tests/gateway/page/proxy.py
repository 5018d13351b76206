"""nginx on loopback: a reverse proxy with HTTPS, and another site for a base map and thumbnails."""

from string import Template

from deploy.local.process import LOOPBACK, Process, listening
from deploy.local.tools import tool

_SETTINGS = Template("""
user $user $group; daemon off; master_process off; pid $folder/pid; events {}
http {
  access_log $folder/access.log;
  client_body_temp_path $folder/body; proxy_temp_path $folder/proxy; fastcgi_temp_path $folder/fastcgi;
  uwsgi_temp_path $folder/uwsgi; scgi_temp_path $folder/scgi;
  ssl_certificate $cert; ssl_certificate_key $key;
  server {
    listen $host:$front ssl; http2 on;
    location /byway/ { proxy_pass $gateway/; proxy_set_header Host $$http_host; }
  }
  server { listen $host:$files ssl; root $folder/files; add_header Access-Control-Allow-Origin *; }
}
""")


def nginx(folder, keys, gateway, front, files):
    """It passes /byway/ on the port `front` to the gateway, and serves `folder`/files on the port `files`."""
    settings = folder / "nginx.conf"
    places = {"host": LOOPBACK, "front": front, "files": files, "gateway": gateway}
    places |= {"user": folder.owner(), "group": folder.group()}
    settings.write_text(_SETTINGS.substitute(folder=folder, cert=keys.cert, key=keys.key, **places))
    command = [tool("nginx"), "-c", settings, "-p", folder, "-e", "stderr"]
    return Process(command, folder / "nginx.log", lambda: listening(front) and listening(files))
