import { Body, Controller, Delete, Get, Param, ParseIntPipe, Patch, Post, UseGuards } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Repository } from 'typeorm';
import { Actor, Me, Public, Role, Roles } from '../auth/decorators';
import { CourseDto, EssayDto } from '../dto';
import { Course } from './course.entity';
import { EssaysService } from './essays.service';
import { TeachesCourseGuard } from './teaches-course.guard';

@Controller('courses')
export class CoursesController {
  constructor(
    @InjectRepository(Course) private readonly courses: Repository<Course>,
    private readonly essays: EssaysService,
  ) {}

  @Public()
  @Get()
  catalogue() {
    return this.courses.find({ select: ['id', 'title'] });
  }

  @Roles(Role.Teacher, Role.Registrar)
  @Post()
  create(@Me() me: Actor, @Body() dto: CourseDto) {
    return this.courses.save({ title: dto.title, teacherId: me.id });
  }

  @UseGuards(TeachesCourseGuard)
  @Patch(':id')
  async retitle(@Param('id', ParseIntPipe) id: number, @Body() dto: CourseDto) {
    await this.courses.update(id, { title: dto.title });
  }

  @Roles(Role.Registrar)
  @Delete(':id')
  async remove(@Param('id', ParseIntPipe) id: number) {
    await this.courses.delete(id);
  }

  @UseGuards(TeachesCourseGuard)
  @Get(':id/essays')
  handedIn(@Param('id', ParseIntPipe) id: number) {
    return this.essays.forCourse(id);
  }

  @Roles(Role.Student)
  @Post(':id/essays')
  handIn(@Me() me: Actor, @Param('id', ParseIntPipe) id: number, @Body() dto: EssayDto) {
    return this.essays.handIn(me, id, dto.text);
  }
}
