import { notes } from "../../lib/notes";

export async function GET(request) {
  const q = request.nextUrl.searchParams.get("q") ?? "";
  return Response.json([...notes.values()].filter((each) => each.title.includes(q)));
}

export async function POST(request) {
  const { title } = await request.json();
  const note = { id: notes.size + 1, title };
  notes.set(note.id, note);
  return Response.json(note, { status: 201 });
}
