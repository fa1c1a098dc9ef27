import { PrismaClient } from "@prisma/client";

const shared = globalThis as unknown as { prisma?: PrismaClient };
export const prisma = shared.prisma ?? new PrismaClient();
shared.prisma = prisma;
