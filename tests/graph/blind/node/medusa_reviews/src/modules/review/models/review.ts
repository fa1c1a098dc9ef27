import { model } from "@medusajs/framework/utils";

export const Review = model
  .define("review", {
    id: model.id().primaryKey(),
    product_id: model.text(),
    customer_id: model.text(),
    rating: model.number(),
    body: model.text(),
    status: model.enum(["pending", "approved", "rejected"]).default("pending"),
  })
  .indexes([{ on: ["product_id", "customer_id"], unique: true }]);
