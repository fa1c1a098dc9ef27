import { getServerSession, type Session } from "next-auth";
import { authOptions } from "@/lib/auth";

type Params = Record<string, string>;
type Handler = (context: { req: Request; params: Params; session: Session }) => Promise<Response>;

export function withSession(handler: Handler, { roles }: { roles?: string[] } = {}) {
  return async (req: Request, { params }: { params: Params }) => {
    const session = await getServerSession(authOptions);
    if (!session) return new Response("Sign in", { status: 401 });
    if (roles && !roles.includes(session.user.role)) {
      return new Response("Forbidden", { status: 403 });
    }
    return handler({ req, params, session });
  };
}
