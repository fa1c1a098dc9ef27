import { Modules } from "@medusajs/framework/utils";

export async function POST(req, res) {
  const { success, authIdentity } = await req.scope.resolve(Modules.AUTH).authenticate("emailpass", { body: req.validatedBody });
  if (!success) return res.status(401).json({ message: "Wrong email or password" });
  req.session.auth_context = {
    actor_id: authIdentity.app_metadata.customer_id,
    actor_type: "customer",
    auth_identity_id: authIdentity.id,
  };
  res.sendStatus(204);
}
