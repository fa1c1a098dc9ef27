import { Modules } from "@medusajs/framework/utils";
import { createCustomerAccountWorkflow } from "@medusajs/medusa/core-flows";

export async function POST(req, res) {
  const { email, password } = req.validatedBody;
  const { success, authIdentity } = await req.scope.resolve(Modules.AUTH).register("emailpass", { body: { email, password } });
  if (!success) return res.status(400).json({ message: "Could not sign up" });
  const { result } = await createCustomerAccountWorkflow(req.scope).run({
    input: { authIdentityId: authIdentity.id, customerData: { email } },
  });
  res.status(201).json({ id: result.id });
}
