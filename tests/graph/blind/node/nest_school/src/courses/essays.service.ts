import { ForbiddenException, Injectable, NotFoundException } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Actor } from '../auth/decorators';
import { Essay } from './essay.entity';
import { EssayPolicy } from './essay.policy';

@Injectable()
export class EssaysService {
  constructor(
    @InjectRepository(Essay) private readonly repo: Repository<Essay>,
    private readonly policy: EssayPolicy,
  ) {}

  forCourse(courseId: number) {
    return this.repo.find({ where: { courseId }, relations: { student: true } });
  }

  writtenBy(studentId: number) {
    return this.repo
      .createQueryBuilder('essay')
      .innerJoinAndSelect('essay.course', 'course')
      .where('essay.studentId = :studentId', { studentId })
      .orderBy('essay.id', 'DESC')
      .getMany();
  }

  handIn(actor: Actor, courseId: number, text: string) {
    return this.repo.save(this.repo.create({ courseId, text, studentId: actor.id }));
  }

  async read(actor: Actor, id: number) {
    const essay = await this.load(id);
    if (!this.policy.mayRead(actor, essay)) throw new ForbiddenException();
    return essay;
  }

  async revise(actor: Actor, id: number, text: string) {
    const essay = await this.load(id);
    if (!this.policy.isAuthor(actor, essay)) throw new ForbiddenException();
    essay.text = text;
    return this.repo.save(essay);
  }

  async withdraw(actor: Actor, id: number) {
    const { affected } = await this.repo.delete({ id, studentId: actor.id });
    if (!affected) throw new NotFoundException();
  }

  async grade(actor: Actor, id: number, grade: number) {
    const essay = await this.load(id);
    if (!this.policy.isMarker(actor, essay)) throw new ForbiddenException();
    await this.repo.update(id, { grade });
    return { id, grade };
  }

  private async load(id: number) {
    const essay = await this.repo.findOne({ where: { id }, relations: { course: true } });
    if (!essay) throw new NotFoundException();
    return essay;
  }
}
