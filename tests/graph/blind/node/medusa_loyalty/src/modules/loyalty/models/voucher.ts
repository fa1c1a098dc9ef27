import { model } from "@medusajs/framework/utils"

export const Voucher = model
  .define("voucher", {
    id: model.id().primaryKey(),
    customer_id: model.text(),
    reward_id: model.text(),
    code: model.text(),
    cost: model.number(),
  })
  .indexes([{ on: ["code"], unique: true }])
