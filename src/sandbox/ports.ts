import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import getPort from "get-port";

export const loopback = "127.0.0.1";

/** Below the ephemeral range, so that no outgoing connection takes the port while its server restarts. */
export function freePort(): Promise<number> {
  return getPort({ host: loopback, port: Array.from({ length: 20 }, () => randomInt(12_000, 32_000)) });
}

export async function acceptsConnections(port: number): Promise<boolean> {
  const socket = connect(port, loopback);
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
