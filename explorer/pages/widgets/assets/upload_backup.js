// The file stays in this tab's memory. It is in the browser's storage only during the reload that
// follows a broken connection, since other people may use the same browser later.
const TICKET = "explorer-upload"
const STALE_MS = 10 * 60 * 1000

const inStore = (work) => new Promise((done, fail) => {
  const opening = indexedDB.open("explorer-uploads")
  opening.onupgradeneeded = () => opening.result.createObjectStore("files")
  opening.onerror = fail
  opening.onsuccess = () => {
    const change = opening.result.transaction("files", "readwrite")
    const request = work(change.objectStore("files"))
    change.oncomplete = () => done(request.result)
    change.onabort = fail
    opening.result.close()
  }
})

export function render({model}) {
  let chosen = [], kept = null
  const notice = (files) => { chosen = [...(files ?? []), ...chosen].slice(0, 4) }
  addEventListener("input", (event) => notice(event.composedPath()[0].files), true)
  addEventListener("drop", (event) => notice(event.dataTransfer?.files), true)

  // The server says which file it has accepted, and how it was read.
  model.on("accepted", () => {
    const {name, size} = model.accepted
    const file = chosen.find((file) => file.name.startsWith(name) && file.size == size)
    if (file && file !== kept?.file) {
      // A copy, since the file on disk may change.
      kept = {file, content: file.arrayBuffer().catch(() => null)}
    }
    if (kept) kept.about = model.accepted
  })

  window.explorerBeforeReload = async () => {
    const content = await kept?.content, ticket = Date.now() + Math.random()
    if (!content) return
    await inStore((files) => files.put({content, about: kept.about}, ticket))
    sessionStorage.setItem(TICKET, ticket)
  }

  const sendAgain = async () => {
    const ticket = Number(sessionStorage.getItem(TICKET))
    sessionStorage.removeItem(TICKET)
    const stored = await inStore((files) => {
      const found = files.get(ticket)
      files.delete(ticket)
      files.delete(IDBKeyRange.upperBound(Date.now() - STALE_MS))
      return found
    })
    if (!stored) return
    const {content, about} = stored, {name} = about, step = model.chunk_bytes
    kept = {content, about}
    const total_chunks = Math.ceil(content.byteLength / step)
    model.send_msg({status: "initializing", ...about})
    for (let chunk = 1; chunk <= total_chunks; chunk++) {
      const data = content.slice((chunk - 1) * step, chunk * step)
      model.send_msg({status: "upload_event", name, data, chunk, total_chunks})
    }
    model.send_msg({status: "finished"})
  }
  // Storage may be forbidden, and the page then asks for the file as after any reload.
  model.on("after_render", () => sendAgain().catch(() => {}))
}
