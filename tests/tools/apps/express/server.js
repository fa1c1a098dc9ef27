const fs = require("node:fs")
const express = require("express")

const app = express()
const notes = new Map()

app.set("strict routing", true)
app.use(express.json())
app.use((request, response, next) => {
  console.log("SEEN", request.method, request.path)
  if (request.originalUrl.startsWith("/notes") && request.headers.authorization !== process.env.TOKEN) {
    return response.status(401).json({ error: "who are you?" })
  }
  next()
})
app.get("/notes", (request, response) => {
  const { q = "" } = request.query
  response.json([...notes.values()].filter((each) => each.title.includes(q)))
})
app.post("/notes", (request, response) => {
  const note = { id: notes.size + 1, title: request.body.title.trim() }
  notes.set(note.id, note)
  response.status(201).json(note)
})
app.get("/notes/:id", (request, response) => {
  const note = notes.get(Number(request.params.id))
  note ? response.json(note) : response.sendStatus(404)
})
app.delete("/notes/:id", (request, response) => {
  notes.delete(Number(request.params.id))
  response.sendStatus(204)
})
app.get("/reset", (request, response) => {
  fs.writeFileSync("reset.txt", "done")
  response.json({ ok: true })
})
app.listen(process.env.PORT, "127.0.0.1")
