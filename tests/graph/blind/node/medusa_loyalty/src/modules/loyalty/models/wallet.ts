import { model } from "@medusajs/framework/utils"

export const Wallet = model
  .define("wallet", {
    id: model.id().primaryKey(),
    customer_id: model.text().unique(),
    nickname: model.text().nullable(),
    points: model.number().default(0),
    card_secret: model.text(),
  })
  .checks([(columns) => `${columns.points} >= 0`])
