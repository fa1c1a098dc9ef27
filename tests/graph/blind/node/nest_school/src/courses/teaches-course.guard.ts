import { CanActivate, ExecutionContext, ForbiddenException, Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Course } from './course.entity';

@Injectable()
export class TeachesCourseGuard implements CanActivate {
  constructor(@InjectRepository(Course) private readonly courses: Repository<Course>) {}

  async canActivate(context: ExecutionContext) {
    const { user, params } = context.switchToHttp().getRequest();
    const course = await this.courses.findOneBy({ id: Number(params.id) });
    if (!course || course.teacherId !== user.id) throw new ForbiddenException('You do not teach this course');
    return true;
  }
}
