// The address says which screen the server's page shows.
const query = new URLSearchParams(location.search);
byId("games").hidden = query.size === 0;
if (query.has("game")) new Play(query.get("game")).start();
else if (query.has("review")) Study.open(query.get("review"));
else if (query.has("edit")) Editor.open(JSON.parse(query.get("edit")));
else showHome();
