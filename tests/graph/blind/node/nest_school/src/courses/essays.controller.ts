import { Body, Controller, Delete, Get, Param, ParseIntPipe, Patch, Put } from '@nestjs/common';
import { Actor, Me, Role, Roles } from '../auth/decorators';
import { EssayDto, GradeDto } from '../dto';
import { EssaysService } from './essays.service';

@Controller('essays')
export class EssaysController {
  constructor(private readonly essays: EssaysService) {}

  @Get()
  mine(@Me() me: Actor) {
    return this.essays.writtenBy(me.id);
  }

  @Get(':id')
  read(@Me() me: Actor, @Param('id', ParseIntPipe) id: number) {
    return this.essays.read(me, id);
  }

  @Patch(':id')
  revise(@Me() me: Actor, @Param('id', ParseIntPipe) id: number, @Body() dto: EssayDto) {
    return this.essays.revise(me, id, dto.text);
  }

  @Delete(':id')
  withdraw(@Me() me: Actor, @Param('id', ParseIntPipe) id: number) {
    return this.essays.withdraw(me, id);
  }

  @Roles(Role.Teacher)
  @Put(':id/grade')
  grade(@Me() me: Actor, @Param('id', ParseIntPipe) id: number, @Body() dto: GradeDto) {
    return this.essays.grade(me, id, dto.grade);
  }
}
