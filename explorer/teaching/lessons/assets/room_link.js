// The queue to the room. An answer waits in it until the server has it, across reloads and the
// server's restarts, and stays its student's even if another has sat down meanwhile.

const SAVED = 204, REFUSED_FOR_GOOD = [400, 413, 422], SIGNED_OUT = 403

class RoomLink {
  constructor(address) {
    this.address = new URL(address, location)
    this.outbox = `outbox ${this.address.pathname}`
    this.onstatus = () => {}
    // A stored answer that names no student is the present one's.
    memory.write(this.outbox, this.waiting.map((report) => ({browser: student.id, ...report})))
    setInterval(() => { if (!document.hidden) this.visit(this.here) }, 60000)
  }

  get waiting() {
    return memory.read(this.outbox, [])
  }

  visit(question) {
    this.here = this.untold = question
    this.send()
  }

  // The room keeps one answer for each student and question, so sending one again is harmless.
  answer(question, answer) {
    memory.write(this.outbox, [...this.waiting, {browser: student.id, question, answer}])
    this.onstatus("Sending your answer…")
    this.send()
  }

  async send() {
    if (this.sending) return
    this.sending = true
    while (this.waiting.length || this.untold) {
      const isDone = await (this.waiting.length ? this.sendAnswer() : this.sendPlace())
      if (!isDone) await new Promise((resume) => setTimeout(resume, 1000 + 3000 * Math.random()))
    }
    this.sending = false
  }

  async sendAnswer() {
    const [report] = this.waiting, {status, reason, isFinal} = await this.post(report)
    if (!isFinal) {
      const remedy = status == SIGNED_OUT ? "Reload this page to sign in." : "This page keeps trying."
      this.onstatus(`Your answer has not reached the room yet. ${remedy}`)
      return false
    }
    const [first, ...rest] = this.waiting  // another tab may have sent it too
    if (JSON.stringify(first) == JSON.stringify(report)) memory.write(this.outbox, rest)
    if (status != SAVED) this.onstatus(`Not counted. ${reason}`)
    else if (!this.waiting.length) this.onstatus(report.browser == student.id ? "The room has your answer." : "")
    return true
  }

  async sendPlace() {
    const question = this.untold, {isFinal} = await this.post({browser: student.id, question})
    if (isFinal && this.untold == question) this.untold = null
    return isFinal
  }

  async post(report) {
    try {
      const response = await fetch(this.address, {
        method: "POST",
        headers: {"Content-Type": "application/json"},
        body: JSON.stringify(report),
        signal: AbortSignal.timeout?.(20000),
      })
      const {status} = response, isFinal = status == SAVED || REFUSED_FOR_GOOD.includes(status)
      return {status, isFinal, reason: await response.text()}
    } catch {
      return {isFinal: false}
    }
  }
}
