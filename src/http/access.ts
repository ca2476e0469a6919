import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIPv6 } from "node:net";
import basicAuth from "@fastify/basic-auth";
import type { FastifyInstance } from "fastify";
import { InputError } from "../cluster/input-error.js";
import type { Settings } from "../config/schema.js";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function refuseOpenListener({ httpHost, httpPassword, httpAllowAnonymous }: Settings): void {
  const isLoopback = httpHost === "localhost" || LOOPBACK.check(httpHost, isIPv6(httpHost) ? "ipv6" : "ipv4");
  if (isLoopback || httpPassword !== undefined || httpAllowAnonymous) return;
  throw new InputError(
    `httpHost: listening on ${httpHost} would show the cluster to anyone who can reach it; ` +
      "set DROVER_HTTP_PASSWORD, or pass --http-allow-anonymous",
  );
}

/** Covers every route but `openRoutes`, also those that are added later. */
export async function requirePassword(app: FastifyInstance, settings: Settings, openRoutes: string[]): Promise<void> {
  if (settings.httpPassword === undefined) return;
  const digest = (user: string, password: string): Buffer =>
    createHash("sha256").update(`${user}:${password}`).digest();
  const wanted = digest(settings.httpUsername, settings.httpPassword);

  await app.register(basicAuth, {
    authenticate: { realm: "drover" },
    validate: (user, password, _request, _reply, done) =>
      done(timingSafeEqual(digest(user, password), wanted) ? undefined : new Error("wrong user or password")),
  });
  app.addHook("onRequest", (request, reply, done) => {
    if (openRoutes.includes(request.routeOptions.url ?? "")) done();
    else app.basicAuth(request, reply, done);
  });
}
