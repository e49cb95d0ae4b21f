import { drizzle } from "./drizzle.js";
import type { Driver } from "./driver.js";
import { knex } from "./knex.js";
import { kysely } from "./kysely.js";
import { pg } from "./pg.js";
import { postgresJs } from "./postgres-js.js";
import { prisma } from "./prisma.js";
import { sequelize } from "./sequelize.js";
import { typeorm } from "./typeorm.js";

const DRIVERS: Driver[] = [pg, postgresJs, prisma, drizzle, kysely, knex, typeorm, sequelize];

export const LIBRARIES = "pg, postgres.js, Prisma, Drizzle, Kysely, Knex, TypeORM or Sequelize";

export function driverOf(handle: unknown): Driver | undefined {
  if (handle === null || (typeof handle !== "object" && typeof handle !== "function")) return undefined;
  return DRIVERS.find((driver) => driver.recognises(handle));
}
