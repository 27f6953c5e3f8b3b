// Only another page makes an entry in the history: a drag must not fill it.
if (message == null) return
const [now, next] = [location.search, message].map((query) => new URLSearchParams(query))
if (window.onpopstate && now.get("page") != next.get("page")) history.pushState(null, "", message)
else history.replaceState(null, "", message)
