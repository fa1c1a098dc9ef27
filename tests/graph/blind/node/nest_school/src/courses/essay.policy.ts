import { Injectable } from '@nestjs/common';
import { Actor, Role } from '../auth/decorators';
import { Essay } from './essay.entity';

@Injectable()
export class EssayPolicy {
  isAuthor(actor: Actor, essay: Essay) {
    return essay.studentId === actor.id;
  }

  isMarker(actor: Actor, essay: Essay) {
    return essay.course.teacherId === actor.id;
  }

  mayRead(actor: Actor, essay: Essay) {
    return actor.role === Role.Registrar || this.isAuthor(actor, essay) || this.isMarker(actor, essay);
  }
}
