import { authenticate, defineMiddlewares, validateAndTransformBody } from "@medusajs/framework/http";
import { MedusaError, Modules } from "@medusajs/framework/utils";
import { Credentials, NewReview, Verdict } from "./validators";

const staffRole = (...roles: string[]) => async (req, res, next) => {
  const user = await req.scope.resolve(Modules.USER).retrieveUser(req.auth_context.actor_id);
  if (!roles.includes(user.metadata?.role)) {
    return next(new MedusaError(MedusaError.Types.NOT_ALLOWED, "Not your job"));
  }
  next();
};

export default defineMiddlewares({
  routes: [
    { matcher: "/store/account/*", method: "POST", middlewares: [validateAndTransformBody(Credentials)] },
    { matcher: "/store/reviews*", middlewares: [authenticate("customer", ["session", "bearer"])] },
    { matcher: "/store/reviews", method: "POST", middlewares: [validateAndTransformBody(NewReview)] },
    {
      matcher: "/admin/reviews/:id",
      method: "POST",
      middlewares: [staffRole("moderator", "owner"), validateAndTransformBody(Verdict)],
    },
    { matcher: "/admin/reviews/:id", method: "DELETE", middlewares: [staffRole("owner")] },
  ],
});
