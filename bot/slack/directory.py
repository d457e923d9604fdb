"""Who is staff, and who is in a user group. Both are harder on Enterprise Grid."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

log = logging.getLogger(__name__)


class Identity(NamedTuple):
    """From `auth.test`. With an organisation's token, `team_id` is the organisation's id."""

    user_id: str = ""
    bot_id: str = ""
    team_id: str = ""
    url: str = ""
    enterprise_id: str = ""
    is_enterprise_install: bool = False


class Directory:
    def __init__(self, client: WebClient, me: Identity, home_teams: Sequence[str] = ()) -> None:
        self._client, self._me, self._home_teams = client, me, home_teams
        self._ours = {me.team_id: True, me.enterprise_id: True, "": True}  # By team.

    def learn(self, team: str | None, enterprise: str | None) -> None:
        """A payload has said that the one is part of the other."""
        if team and enterprise and enterprise == self._me.enterprise_id:
            self._ours[team] = True

    def is_staff(self, user: str, team: str | None) -> bool:
        """A workspace that is new to us is asked about once, if the app may look people up."""
        team = team or ""
        if team not in self._ours and self._me.enterprise_id:
            try:
                found = self._client.users_info(user=user)["user"]
                organisation = (found.get("enterprise_user") or found).get("enterprise_id")
                self._ours[team] = organisation == self._me.enterprise_id
            except (SlackApiError, OSError):
                log.warning(
                    "Could not tell whether %s is ours: list it in slack.home_teams if so.", team
                )
        return self._ours.get(team, False)

    def members_of(self, group: str) -> Sequence[str]:
        """An organisation's token must name the group's workspace."""
        users: list[str]
        for team in self._workspaces() if self._me.is_enterprise_install else ():
            try:
                users = self._client.usergroups_users_list(usergroup=group, team_id=team)["users"]
            except SlackApiError:
                continue
            return users
        users = self._client.usergroups_users_list(usergroup=group)["users"]
        return users

    def _workspaces(self) -> Iterator[str]:
        known = [*self._home_teams, *(team for team, ours in list(self._ours.items()) if ours)]
        yield from (team for team in dict.fromkeys(known) if team.startswith("T"))
        yield from (team["id"] for team in self._client.auth_teams_list()["teams"])
