// Who is at this browser, and what they have answered.

const memory = {
  lasts: true,
  spare: new Map(),  // for a frame or a private window that refuses storage
  read(name, otherwise) {
    try {
      return JSON.parse(this.spare.get(name) ?? localStorage.getItem(`explorer.1.${name}`)) ?? otherwise
    } catch {
      return otherwise
    }
  },
  write(name, value) {
    try {
      localStorage.setItem(`explorer.1.${name}`, JSON.stringify(value))
      this.spare.delete(name)
    } catch {
      this.lasts = false
      this.spare.set(name, JSON.stringify(value))
    }
  },
}

// A question has the fields of `Question` in question.py. What a student gives is the number of a
// choice, or text.
const student = {
  get id() {
    if (!memory.read("browser")) {
      const bytes = crypto.getRandomValues(new Uint8Array(16))
      memory.write("browser", Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(""))
    }
    return memory.read("browser")
  },

  get name() {
    return memory.read("name", "")
  },

  set name(name) {
    memory.write("name", name)
  },

  given: (question) => memory.read("answers", {})[question.key]?.given,

  give(question, given) {
    const all = memory.read("answers", {}), before = all[question.key]
    if (before?.given === given) return
    const answer = question.is_open ? given : question.options[given - 1]
    // Merging goes by these times, so a later answer has a later one even if the clock went back.
    const time = Math.max(Date.now(), Date.parse(before?.time) + 1000 || 0)
    all[question.key] = {
      given,
      question_key: question.key,
      lesson: question.lesson,
      step: question.step,
      title: question.title,
      question: question.text,
      answer,
      first_answer: before?.first_answer || answer,
      correct: question.is_open ? null : given == question.right,
      time: new Date(time).toISOString().replace(/\.\d+/, ""),
    }
    memory.write("answers", all)
  },

  // A draft is text that was typed, and not yet given. An undefined text removes it.
  draft: (question) => memory.read("drafts", {})[question.key],

  setDraft(question, text) {
    memory.write("drafts", {...memory.read("drafts", {}), [question.key]: text})
  },

  // Other sites on this host share the browser's storage, so these two take the lessons' names.
  answersTo(lessons) {
    const all = Object.values(memory.read("answers", {}))
    return all.filter(({lesson, answer}) => answer && lessons.includes(lesson))
  },

  // Whoever answers next is another student.
  renew(lessons) {
    const all = Object.entries(memory.read("answers", {}))
    memory.write("answers", Object.fromEntries(all.filter(([, {lesson}]) => !lessons.includes(lesson))))
    for (const name of ["browser", "name", "drafts"]) memory.write(name, null)
  },
}
