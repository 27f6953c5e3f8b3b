if (cb_obj.tags.length) {
  window.onpopstate ??= () => send(new URLSearchParams(location.search).get("page"))
}
