import { notes } from "../../../lib/notes";

export async function GET(request, { params }) {
  const note = notes.get(Number((await params).id));
  return note ? Response.json(note) : new Response(null, { status: 404 });
}

export async function DELETE(request, { params }) {
  notes.delete(Number((await params).id));
  return new Response(null, { status: 204 });
}
