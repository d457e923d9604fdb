"""A webhook receiver: ZONEBOT_WEBHOOK_SECRET=whsec_... python examples/receiver.py 9000"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

webhook = Webhook(os.environ["ZONEBOT_WEBHOOK_SECRET"])
handled = set()  # Keep these in a database: a call can come again after a restart.


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            event = webhook.verify(body, dict(self.headers))
        except WebhookVerificationError:
            return self.send_error(401)
        if self.headers["webhook-id"] not in handled:
            action = event["data"]
            print(event["type"], action["zone"], action["policy"], action["level"], flush=True)
            handled.add(self.headers["webhook-id"])
        self.send_response(204)
        return self.end_headers()


HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
