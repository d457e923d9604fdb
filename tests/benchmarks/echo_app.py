"""The floor for a reply: a Bolt app that only echoes."""

import os

from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient

app = App(client=WebClient(os.environ["SLACK_BOT_TOKEN"], base_url=os.environ["SLACK_API_URL"]))
app.event("message")(lambda event, say: say(event["text"], thread_ts=event["ts"]))
SocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start()
