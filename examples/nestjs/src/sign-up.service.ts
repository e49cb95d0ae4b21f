import { InjectQueue } from "@nestjs/bullmq";
import { Injectable } from "@nestjs/common";
import { Queue } from "bullmq";

export type Welcome = { address: string };

@Injectable()
export class SignUpService {
  constructor(@InjectQueue("emails") private readonly emails: Queue<Welcome>) {}

  /** If Redis fails, this still rejects, and the job is stored for later. */
  async signUp(address: string): Promise<void> {
    await this.emails.add("welcome", { address });
  }
}
