import { NextResponse } from "next/server";

export function proxy(request) {
  console.log("SEEN", request.method, request.nextUrl.pathname);
  if (request.headers.get("authorization") !== process.env.TOKEN) {
    return NextResponse.json({ error: "who are you?" }, { status: 401 });
  }
  return NextResponse.next();
}

export const config = { matcher: "/notes/:path*" };
