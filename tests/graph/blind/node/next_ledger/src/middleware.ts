import { NextResponse, type NextRequest } from "next/server";
import { unseal } from "@/lib/token";

export async function middleware(request: NextRequest) {
  const session = await unseal(request.cookies.get("session")?.value);
  if (!session) {
    return NextResponse.json({ error: "Sign in first" }, { status: 401 });
  }
  if (request.nextUrl.pathname.startsWith("/api/ops") && !session.staff) {
    return NextResponse.json({ error: "Staff only" }, { status: 403 });
  }
  return NextResponse.next();
}

export const config = { matcher: ["/api/books/:path*", "/api/ops/:path*"] };
